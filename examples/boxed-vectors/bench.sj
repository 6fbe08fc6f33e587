// The kernels of vectors.sj on bare vectors.

fn dot(a: seg, b: seg, n: i64) -> f32 {
    let sum = f32x8(0.0);
    for i in 0..n step 8 { sum += a.f32x8@[4 * i] * b.f32x8@[4 * i]; }
    return reduce_add(sum);
}

fn add_peaks(result: seg, s: seg, level: f32, n: i64) {
    let sum = f32x8(0.0);
    for i in 0..n step 8 {
        let v = s.f32x8@[4 * i];
        if any(f32x8(level) < v) { sum += v; }
    }
    result.f32x8[0] = sum;
}

fn mandelbrot(steps: seg, xs: seg, y: f32, limit: i32, n: i64) {
    for i in 0..n step 8 {
        let x = xs.f32x8@[4 * i];
        let re = f32x8(0.0);
        let im = re;
        let count = re;
        for turn in 0..limit {
            let re2 = re * re;
            let im2 = im * im;
            let inside = re2 + im2 < f32x8(4.0);
            if !any(inside) { break; }
            count = select(inside, count + f32x8(1.0), count);
            im = (re + re) * im + f32x8(y);
            re = re2 - im2 + x;
        }
        steps.f32x8@[4 * i] = count;
    }
}

// Scalar loops, without and with a way out to the host's interpreter.

fn saxpy(y: seg, x: seg, a: f32, n: i64, stop: i64) {
    for i in 0..n { y.f32[i] = a * x.f32[i] + y.f32[i]; }
}

fn saxpy_guarded(y: seg, x: seg, a: f32, n: i64, stop: i64) {
    for i in 0..n { state(1, i, a); guard(i < stop); y.f32[i] = a * x.f32[i] + y.f32[i]; }
}

fn sum_wide(s: seg, n: i64, stop: i64) -> i64 {
    let sum = 0;
    for i in 0..n { sum += s.i32[i] as i64; }
    return sum;
}

fn sum_wide_guarded(s: seg, n: i64, stop: i64) -> i64 {
    let sum = 0;
    for i in 0..n { state(1, i, sum); guard(i != stop); sum += s.i32[i] as i64; }
    return sum;
}

extern fn successor(x: i64) -> i64;

fn call_host(n: i64) -> i64 {
    let x = 0;
    for i in 0..n { x = successor(x); }
    return x;
}
