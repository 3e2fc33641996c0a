"""Rules at a chosen size, with their inputs, for tests and the benchmark."""

DIGITS = list(range(10))
SYMBOLS = [*map(str, DIGITS), "+", "-", "*", "/", None]


def digit_sum(n):
    total = " + ".join(f"x{i}" for i in range(n))
    atoms = ", ".join(f"digit({i}, x{i})" for i in range(n))
    return f"rel answer({total}) = {atoms}", {"digit": ((n,), DIGITS)}


def regular_expression(n):
    """1.*11.*0"""
    text = f"""
    rel edge = {{(0,1,1), (1,0,1), (1,1,1), (1,1,2), (2,1,3), (3,0,3), (3,1,3), (3,0,4)}}
    rel state(0, 0)
    rel state(i + 1, t) = state(i, s), digit(i, b), edge(s, b, t)
    rel answer() = state({n}, 4)
    """
    return text, {"digit": ((n,), [0, 1])}


def shortest_walk(n):
    text = f"""
    rel step = {{(0, 1), (0, -1), (1, 0), (-1, 0)}}
    rel open(r, c) = cell(r, c, t), t != "ghost"
    rel reach(r, c, 0) = cell(r, c, "actor")
    rel reach(r2, c2, d + 1) =
      reach(r, c, d), step(dr, dc), r2 == r + dr, c2 == c + dc, open(r2, c2), d < {n * n - 1}
    rel arrival(d) = reach(r, c, d), cell(r, c, "flag")
    rel answer(n) = n := min(d: arrival(d))
    rel one_actor() = n := count(r, c: cell(r, c, "actor")), n == 1
    rel one_flag() = n := count(r, c: cell(r, c, "flag")), n == 1
    """
    return text, {"cell": ((n, n), ["empty", "ghost", "actor", "flag"])}


def grid_reachability(n):
    text = f"""
    rel step = {{(0, 1), (0, -1), (1, 0), (-1, 0)}}
    rel reach(0, 0) = open(0, 0, true)
    rel reach(r + dr, c + dc) = reach(r, c), step(dr, dc), open(r + dr, c + dc, true)
    rel answer() = reach({n - 1}, {n - 1})
    """
    return text, {"open": ((n, n), [False, True])}


def at_least_half(n):
    return f"rel answer() = n := count(i: bit(i, 1)), n >= {n // 2}", {"bit": ((n,), [0, 1])}


def formula(n):
    text = """
    rel length(n as i32) = n := count(i: symbol(i, _))
    rel factor(s as f32, i, i + 1) = symbol(i, s)
    rel term(v, b, e) = factor(v, b, e)
    rel term(u * v, b, e) = term(u, b, m), symbol(m, "*"), factor(v, m + 1, e)
    rel term(u / v, b, e) = term(u, b, m), symbol(m, "/"), factor(v, m + 1, e), v != 0.0
    rel total(v, e) = term(v, 0, e)
    rel total(u + v, e) = total(u, m), symbol(m, "+"), term(v, m + 1, e)
    rel total(u - v, e) = total(u, m), symbol(m, "-"), term(v, m + 1, e)
    rel answer(v) = total(v, n), length(n)
    """
    return text, {"symbol": ((n,), SYMBOLS)}


def addition(n):
    text = f"""
    rel carry(0, 0)
    rel column(i, x + y + c) = left(i, x), right(i, y), carry(i, c)
    rel carry(i + 1, s / 10) = column(i, s)
    rel answer(i, s % 10) = column(i, s)
    rel answer({n}, c) = carry({n}, c)
    """
    return text, {"left": ((n,), DIGITS), "right": ((n,), DIGITS)}


def sudoku(box):
    text = f"""
    rel clash() = cell(r, a, v), cell(r, b, v), a < b
    rel clash() = cell(a, c, v), cell(b, c, v), a < b
    rel clash() =
      cell(r, c, v), cell(s, d, v), r / {box} == s / {box}, c / {box} == d / {box}, r < s
    rel answer() = not clash()
    """
    return text, {"cell": ((box**2, box**2), list(range(1, box**2 + 1)))}


def comparison(n):
    return "rel answer() = left(a), right(b), a < b", {
        side: ((), list(range(n))) for side in ("left", "right")
    }


def checksum(n):
    text = f"""
    rel rest(0, 0)
    rel rest(i + 1, (r + v) % 7) = rest(i, r), digit(i, v)
    rel answer(r) = rest({n}, r)
    """
    return text, {"digit": ((n,), DIGITS)}


def closure(edges, length=10):
    """Plain facts: chains of `length` edges."""
    pairs = ", ".join(f"({n + n // length}, {n + n // length + 1})" for n in range(edges))
    return f"""
    rel edge = {{{pairs}}}
    rel path(a, b) = edge(a, b)
    rel path(a, c) = path(a, b), edge(b, c)
    query path
    """
