"""Writes `income.csv`, a table of made-up people: `python income.py income.csv 1000`."""

import csv
import random
import sys

JOBS = ("clerk", "driver", "engineer", "manager", "nurse", "teacher")


def person(number, rng):
    age, schooling, hours = rng.randint(18, 70), rng.randint(8, 18), rng.choice((20, 30, 40, 50))
    job = rng.choice(JOBS)
    gains = rng.randrange(500, 15_000, 500) if rng.random() < 0.25 else 0
    rich = gains > 7000 or (job == "manager" and hours >= 40) or (schooling > 15 and age > 30)
    rich ^= rng.random() < 0.02
    if rng.random() < 0.03:
        hours = "?"
    return number, age, schooling, job, hours, gains, "high" if rich else "low"


if __name__ == "__main__":
    generator = random.Random(0)
    with open(sys.argv[1], "w", newline="") as file:  # noqa: PTH123
        table = csv.writer(file, lineterminator="\n")
        table.writerow(("id", "age", "schooling", "job", "hours", "gains", "income"))
        table.writerows(person(number, generator) for number in range(1, int(sys.argv[2]) + 1))
