"""A click log to recommendations, scored on each session's last click.

    python examples/recommend.py [LOG]

LOG is a table with the columns user, item and time. Without one, a made-up shop's log is used.
"""

import random
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from wordkin import EventLog, Word2Vec, evaluate_recommendations


def make_up_log(path: Path) -> Path:
    """Each visit browses one of 50 shelves of 20 items, and strays one click in five."""
    chance = random.Random(1)
    rows = []
    for visit in range(8000):
        user = visit % 500
        shelf = chance.randrange(50)
        start = datetime(2025, 1, 1) + timedelta(hours=visit)
        for click in range(chance.randint(2, 9)):
            strays = chance.random() >= 0.8
            item = chance.randrange(1000) if strays else 20 * shelf + chance.randrange(20)
            rows.append(f"{user},{item:04},{start + timedelta(minutes=click)}")
    chance.shuffle(rows)
    path.write_text("\n".join(["user,item,time", *rows]))
    return path


with tempfile.TemporaryDirectory() as folder:
    path = sys.argv[1] if len(sys.argv) > 1 else make_up_log(Path(folder, "clicks.csv"))
    log = EventLog(path, item="item", group_by="user", order_by="time", session_gap="30m")
    settings = {"sg": 1, "vector_size": 16, "epochs": 20}
    print(evaluate_recommendations(log, **settings))
    model = Word2Vec(log, **settings)

history = model.wv.index_to_key[:1]
print(f"after {history}: {[item for item, _ in model.recommend(history, topn=5)]}")
