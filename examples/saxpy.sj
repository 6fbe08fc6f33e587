// y += a * x. It traps at the first element that `x` lacks.
fn saxpy(y: seg, x: seg, a: f32) {
    for i in 0..y.f32.len {
        y.f32[i] += a * x.f32[i];
    }
}
