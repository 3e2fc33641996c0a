"""Road scenes of 32x32 pixels: a traffic light, a car in one of three lanes, perhaps a person.

`python driving.py scene.png` draws one, for `hxc explain driving.hx scene=scene.png`.
"""

import sys

import numpy as np
from PIL import Image, ImageDraw

WAY_PAST = ("keep right", "overtake", "keep left")


def scenes():
    rng = np.random.default_rng(0)
    for number in range(4000):
        concepts = random_concepts(rng)
        stop = concepts["red"] or concepts["person"]
        answer = "stop" if stop else WAY_PAST[concepts["lane"]]
        task = {"scene": draw(rng, **concepts), "answer": answer}
        yield task | ({"labels": {"scene": concepts}} if number % 10 == 0 else {})


def random_concepts(rng):
    return {"red": rng.random() < 0.3, "person": rng.random() < 0.3, "lane": int(rng.integers(3))}


def draw(rng, red, person, lane):
    """Paint four times too large, then shrink, for smooth edges."""
    picture = Image.new("RGB", (128, 128), (140, 190, 235))
    pen = ImageDraw.Draw(picture)
    road(pen)
    car(pen, 36 + 28 * lane + rng.integers(-3, 4), 62 + rng.integers(-3, 4), rng)
    traffic_light(pen, 102 + rng.integers(-4, 5), 3 + rng.integers(5), red)
    if person:
        pedestrian(pen, 64 + rng.integers(-22, 23), 87 + rng.integers(-2, 3))
    pixels = np.asarray(picture.reduce(4)) * rng.uniform(0.8, 1.05) + rng.normal(0, 4, (32, 32, 3))
    return Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8))


def road(pen):
    pen.rectangle((0, 48, 128, 128), fill=(80, 140, 70))
    pen.polygon([(34, 48), (94, 48), (150, 128), (-22, 128)], fill=(75, 75, 80))
    for far, near in ((54, 35), (74, 93)):
        pen.line((far, 48, near, 128), fill=(190, 190, 190), width=2)


def car(pen, x, y, rng):
    paint = ("royalblue", "white", "gold")[rng.integers(3)]
    pen.rectangle((x - 11, y + 15, x - 6, y + 22), fill="black")
    pen.rectangle((x + 6, y + 15, x + 11, y + 22), fill="black")
    pen.rounded_rectangle((x - 9, y - 3, x + 9, y + 10), 4, fill=paint)
    pen.rounded_rectangle((x - 13, y + 6, x + 13, y + 17), 3, fill=paint)
    pen.rectangle((x - 6, y, x + 6, y + 5), fill=(30, 40, 60))


def traffic_light(pen, x, y, red):
    pen.rectangle((x + 8, y, x + 11, y + 58), fill=(40, 40, 40))
    pen.rounded_rectangle((x, y, x + 19, y + 36), 4, fill=(20, 20, 20))
    pen.ellipse((x + 3, y + 3, x + 16, y + 16), fill="red" if red else (55, 25, 25))
    pen.ellipse((x + 3, y + 20, x + 16, y + 33), fill=(25, 55, 25) if red else "lime")


def pedestrian(pen, x, y):
    for side in (-1, 1):
        pen.line((x, y + 22, x + 7 * side, y + 38), fill="wheat", width=5)
        pen.line((x, y + 11, x + 11 * side, y + 21), fill="darkorange", width=4)
    pen.rectangle((x - 4, y + 10, x + 4, y + 24), fill="darkorange")
    pen.ellipse((x - 5, y, x + 5, y + 10), fill="wheat")


if __name__ == "__main__":
    generator = np.random.default_rng()
    draw(generator, **random_concepts(generator)).save(sys.argv[1])
