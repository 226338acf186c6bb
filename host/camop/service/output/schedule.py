"""When recording is due."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from camop.settings import Session

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def scheduled(sessions: Iterable[Session], now: datetime) -> bool:
    for session in sessions:
        for day in (now.date(), now.date() - timedelta(1)):
            since = now - datetime.combine(day, session.start, None)
            if DAYS[day.weekday()] in session.days and timedelta(0) <= since < timedelta(
                minutes=session.minutes
            ):
                return True
    return False
