"""Times as people read them."""


def clock(seconds: float, digits: int = 1) -> str:
    """Such as 00:01:02.5."""
    whole, part = divmod(round(seconds * 10**digits), 10**digits)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}" + (
        f".{part:0{digits}}" if digits else ""
    )
