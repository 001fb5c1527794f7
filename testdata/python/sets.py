def both(a, b):
    return a | b, a & b, a - b, a ^ b, a == b, a <= b, a > b


print(both({1, 2}, {True, 3}), both({True}, {1, 0, 5}), both({0.0}, {False}))
print(both({1: 0, 2: 0}.keys(), {True}), [{1}][0] - [{True}][0])
s = t = {1, 2, 3}
s -= {True}
s |= {9}
s ^= {2, 4}
s &= {3, 4, 9, 10}
print(t, t.union([5], [6]), t.intersection([3, 9]), t.issubset(range(10)), t.issuperset([7]))

print({3, 1, 2}, {10, 20, 30, 40, 50}, {-1, 100, 8}, {2.5, 0.1, 1e300, -7.25}, {2**70, -(2**65)})
print(set((i, j) for i in range(3) for j in range(3)))
for n in (4, 5, 19, 20, 77, 300):
    s = {i * i * 7919 % 1009 - 100 for i in range(n)}
    print(list(s), set(s), s | {5000, 6000}, s & set(range(0, 900, 3)), s.pop(), s.pop())
first, second = {9, 2}
print(first, second, [*{5, 3}], tuple({2, 1}), set({7: 0, 1: 0}))


state = [1]


def draw(n):
    state[0] = state[0] * 48271 % 2147483647
    return state[0] % n


s = set()
for step in range(600):
    t, kind = {draw(200) - 20 for _ in range(draw(30))}, draw(12)
    if kind < 4:
        s = [s | t, s & (t | s), s - t, s ^ t][kind]
    elif kind == 4:
        s |= t
    elif kind == 5:
        s -= t
    elif kind == 6:
        s ^= t
    elif kind == 7 and step % 3 == 0:
        s &= t
    elif kind == 8 and s:
        s.add(s.pop() + 1)
    else:
        for x in t:
            s.discard(x + 1)
            s.add(x)
    if step % 20 == 0:
        print(step, sum(i * x for i, x in enumerate(s)))
print({8, 16, 24, 0}, {100, 36, 68, 4, 132, 7}, {1, 9, 17}, {33, 1, 65, 97, 17, 49, 81, 113, 129})
print({(0, 1), (1, 0), (-1, 0), (0, -1), (1, 1)})
