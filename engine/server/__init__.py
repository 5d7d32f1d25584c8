"""The websocket, the HTTP feeds and the pages."""

DEFAULT_PORT = 7341
