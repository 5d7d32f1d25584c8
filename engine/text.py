"""Small spellings that the commands, feeds and reports share."""


def clock(game_ms: int) -> str:
    """Game time as ``m:ss``, or ``h:mm:ss`` from one hour on."""
    minutes, seconds = divmod(game_ms // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet shows as text and never runs as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
