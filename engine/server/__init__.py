"""The websocket, the HTTP feeds and the pages."""
