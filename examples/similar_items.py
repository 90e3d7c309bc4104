"""A click log to "similar items", scored by the hit rate on held-out sessions.

    python examples/similar_items.py [LOG]

LOG is a table with the columns user, item and time. Without one, a made-up shop's log is used.
"""

import random
import sys
import tempfile
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

from wordkin import EventLog, Word2Vec


def make_up_log(path: Path) -> Path:
    """Each visit browses one of 50 shelves of 20 items, and strays one click in five."""
    chance, rows = random.Random(1), []
    for visit in range(8000):
        user, shelf = visit % 500, chance.randrange(50)
        start = datetime(2025, 1, 1) + timedelta(hours=visit)
        for click in range(chance.randint(2, 9)):
            item = (
                20 * shelf + chance.randrange(20)
                if chance.random() < 0.8
                else chance.randrange(1000)
            )
            rows.append(f"{user},{item:04},{start + timedelta(minutes=click)}")
    chance.shuffle(rows)
    path.write_text("\n".join(["user,item,time", *rows]))
    return path


with tempfile.TemporaryDirectory() as folder:
    log = sys.argv[1] if sys.argv[1:] else make_up_log(Path(folder, "clicks.csv"))
    sessions = list(EventLog(log, item="item", group_by="user", order_by="time", session_gap="30m"))

random.Random(1).shuffle(sessions)
held_out, training = sessions[: len(sessions) // 10], sessions[len(sessions) // 10 :]
items = Word2Vec(training, sg=1, vector_size=32, epochs=20, sample=0).wv

# Given a session's last click but one, is its last click among the ten items shown?
questions = [session[-2:] for session in held_out if len(session) > 1]
hits = sum(seen in items and then in dict(items.most_similar(seen)) for seen, then in questions)
popular = dict(Counter(item for session in training for item in session).most_common(10))
print(f"similar items: {hits / len(questions):.3f}")
print(f"most popular: {sum(then in popular for _, then in questions) / len(questions):.3f}")
