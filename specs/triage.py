"""Made-up patients: a drawn chest picture, a blood panel, a temperature and often a lactate."""

import numpy as np

SIDE = 24
Y, X = np.mgrid[:SIDE, :SIDE] + 0.5


def patients():
    rng = np.random.default_rng(0)
    for _ in range(3000):
        shadow, infected = rng.random(2) < 0.35
        lactate = round(min(rng.lognormal(0.6, 0.5), 30), 1) if rng.random() < 0.85 else None
        temperature = round(rng.normal(37.5, 0.9), 1)
        yield {
            "xray": chest(rng, shadow),
            "blood": blood(rng, infected),
            "lactate": lactate,
            "temperature": temperature,
            "answer": priority(shadow, infected, lactate, fever=temperature > 38),
            # These measure each network. Without `supervise`, training does not see them.
            "labels": {
                "xray": "shadow" if shadow else "clear",
                "blood": "infected" if infected else "normal",
            },
        }


def priority(shadow, infected, lactate, fever):
    if (infected and lactate is not None and lactate >= 2.2) or (shadow and fever):
        return "urgent"
    return "soon" if shadow or infected or fever else "routine"


def blood(rng, infected):
    mean, spread = ((17, 130, 210), (3, 35, 60)) if infected else ((7, 12, 270), (2, 10, 60))
    return np.clip(rng.normal(mean, spread), 0, (40, 300, 600))


def chest(rng, shadow):
    x, y = SIDE / 2 + rng.uniform(-0.7, 0.7, 2)
    lungs = blob(x - 5, y, 3.8, 8.5) + blob(x + 5, y, 3.8, 8.5)
    ribs = 0.05 * np.sin(1.7 * (Y - y) - 0.3 * abs(X - x))
    picture = blob(x, y + 2, 12, 16) * 0.75 + lungs * (ribs - 0.58)
    if shadow:
        picture += 0.6 * lungs * blob(x + rng.choice((-5, 5)), y + rng.uniform(-4, 4), 3, 3.2)
    return np.clip(picture + rng.normal(0, 0.03, picture.shape), 0, 1)


def blob(x, y, width, height):
    """An ellipse with a soft edge."""
    return np.exp(-((((X - x) / width) ** 2 + ((Y - y) / height) ** 2) ** 3))
