"""Statistics on plain arrays. Each is written here once, for all methods and analyses."""
