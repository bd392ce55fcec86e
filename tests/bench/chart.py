"""Draws each compiler as a point: how fast it compiles, and how good its code is."""

from math import log2

WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM = 640, 340, 64, 20, 620, 290
SPEEDS, COUNTS = [1, 2, 4, 8, 16, 32, 64, 128], [0.8, 1, 2, 4]
COLOURS = {"isel": "#0b6bcb", "llc -O2": "#444444", "llc -O0": "#c2570c"}


def x_of(speed):
    return LEFT + (RIGHT - LEFT) * (log2(speed) + 0.3) / (log2(SPEEDS[-1]) + 0.6)


def y_of(executed):
    return BOTTOM - (BOTTOM - TOP) * log2(executed / 0.75) / log2(5 / 0.75)


def text(x, y, words, more='text-anchor="middle"'):
    return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{words}</text>'


def draw(points):
    """`points` has, for each compiler, a (speed, executed) for each configuration."""
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
             'font-family="sans-serif" font-size="13">', '<rect width="100%" height="100%" fill="white"/>']
    for speed in SPEEDS:
        parts += [f'<path d="M{x_of(speed):.0f} {TOP}V{BOTTOM}" stroke="#dddddd"/>',
                  text(x_of(speed), BOTTOM + 18, f"{speed}×")]
    for count in COUNTS:
        parts += [f'<path d="M{LEFT} {y_of(count):.0f}H{RIGHT}" stroke="#dddddd"/>',
                  text(LEFT - 8, y_of(count) + 4, count, 'text-anchor="end"')]
    parts += [text((LEFT + RIGHT) / 2, HEIGHT - 10, "compiles faster than llc -O2 by"),
              text(-(TOP + BOTTOM) / 2, 18, "instructions executed, to llc -O2's",
                   'text-anchor="middle" transform="rotate(-90)"')]
    for compiler, own in points.items():
        fill = f'fill="{COLOURS[compiler]}"'
        parts += [f'<circle cx="{x_of(speed):.0f}" cy="{y_of(executed):.0f}" r="5" {fill} opacity="0.7"/>'
                  for speed, executed in own]
        speed, executed = max(own, key=lambda point: point[1])
        parts.append(text(x_of(speed), y_of(executed) - 10, compiler, f'{fill} text-anchor="middle"'))
    return "\n".join([*parts, "</svg>", ""])
