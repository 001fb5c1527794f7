def prepare(n):
    return random(n)

def run(k, x):
    y = zeros(x.size)
    launch(k.source, groups=x.size // (k.PART * k.workgroup_size) + 1, inputs=[x], outputs=[y])
    return y
