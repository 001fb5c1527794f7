def prepare(n):
    return random(n)

def run(k, x):
    total = zeros(1)
    kernel(k.source)((x.size + k.PART - 1) // k.PART, total, x)
    return total
