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
