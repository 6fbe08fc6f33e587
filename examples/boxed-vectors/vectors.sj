// A VM's vector class: each method takes objects and gives a new one.

fn broadcast(x: f32) -> box<f32x8> { return box(f32x8(x)); }
fn load(s: seg, at: i64) -> box<f32x8> { return box(s.f32x8@[4 * at]); }
fn store(s: seg, at: i64, v: box<f32x8>) { s.f32x8@[4 * at] = unbox(v); }
fn add(a: box<f32x8>, b: box<f32x8>) -> box<f32x8> { return box(unbox(a) + unbox(b)); }
fn sub(a: box<f32x8>, b: box<f32x8>) -> box<f32x8> { return box(unbox(a) - unbox(b)); }
fn mul(a: box<f32x8>, b: box<f32x8>) -> box<f32x8> { return box(unbox(a) * unbox(b)); }
fn less(a: box<f32x8>, b: box<f32x8>) -> boolx8 { return unbox(a) < unbox(b); }
fn blend(m: boolx8, a: box<f32x8>, b: box<f32x8>) -> box<f32x8> { return box(select(m, unbox(a), unbox(b))); }
fn total(v: box<f32x8>) -> f32 { return reduce_add(unbox(v)); }

// What the VM's users write. Each `n` is a multiple of 8.

fn dot(a: seg, b: seg, n: i64) -> f32 {
    let sum = broadcast(0.0);
    for i in 0..n step 8 { sum = add(sum, mul(load(a, i), load(b, i))); }
    return total(sum);
}

// An accumulator that is merged at a branch, and escapes.
fn add_peaks(sum: box<f32x8>, s: seg, level: f32, n: i64) -> box<f32x8> {
    for i in 0..n step 8 {
        let v = load(s, i);
        if any(less(broadcast(level), v)) { sum = add(sum, v); }
    }
    return sum;
}

// For each point xs[i] + y * sqrt(-1), how many steps stay within the circle of radius 2.
fn mandelbrot(steps: seg, xs: seg, y: f32, limit: i32, n: i64) {
    for i in 0..n step 8 {
        let x = load(xs, i);
        let re = broadcast(0.0);
        let im = re;
        let count = re;
        for turn in 0..limit {
            let re2 = mul(re, re);
            let im2 = mul(im, im);
            let inside = less(add(re2, im2), broadcast(4.0));
            if !any(inside) { break; }
            count = blend(inside, add(count, broadcast(1.0)), count);
            im = add(mul(add(re, re), im), broadcast(y));
            re = add(sub(re2, im2), x);
        }
        store(steps, i, count);
    }
}
