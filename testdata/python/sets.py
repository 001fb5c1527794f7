def items(s):
    return sorted(int(x) for x in s)


def both(a, b):
    return [items(s) for s in (a | b, a & b, a - b, a ^ b)], a == b, a <= b, a > b


print(both({1, 2}, {True, 3}), both({True}, {1, 0, 5}), both({0.0}, {False}))
print(both({1: 0, 2: 0}.keys(), {True}), len([{1}][0] - [{True}][0]))
s = t = {1, 2, 3}
s -= {True}
s |= {9}
s ^= {2, 4}
s &= {3, 4, 9, 10}
print(items(t), items(t.union([5], [6])), items(t.intersection([3, 9])), items(t.symmetric_difference([3, 7, 7])))
print(t.issubset(range(10)), t.issuperset([7]), items([t.pop(), t.pop(), t.pop()]), len(s))
