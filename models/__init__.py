"""Arrays in, probabilities out. Knows nothing of games or sockets."""
