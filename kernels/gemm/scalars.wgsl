// Binds the operand NAME of multiply.wgsl element by element, which suits any shape.

@group(0) @binding(BINDING) var<storage, read> NAME: array<T>;

fn one_NAME(at: u32) -> T { return NAME[at]; }

// four_NAME returns the elements from at on, with zeros after the first count.
fn four_NAME(at: u32, count: i32) -> T4 {
    var v = T4();
    if count > 0 { v.x = NAME[at]; }
    if count > 1 { v.y = NAME[at + 1u]; }
    if count > 2 { v.z = NAME[at + 2u]; }
    if count > 3 { v.w = NAME[at + 3u]; }
    return v;
}
