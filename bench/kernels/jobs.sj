// Kernels from real jobs, written after the loop rules were tuned. Do not tune to them: when one shows a gap, mend the
// rule, move these to tests/files/jobs, and write new ones here.

// ---- Codecs

// bench: d=i64[n] s=i64[n+2] n=n
fn delta_of_delta(d: seg, s: seg, n: i64) {
    for i in 0..n { d.i64[i] = s.i64[i + 2] - 2 * s.i64[i + 1] + s.i64[i]; }
}

// bench: d=u8[2*n] s=u8[n] n=n
fn unpack_nibbles(d: seg, s: seg, n: i32) {
    for i in 0..n { d.u8[2 * i] = s.u8[i] & 15; d.u8[2 * i + 1] = s.u8[i] >> 4; }
}

// bench: s=u16[n] n=n
fn swap_utf16(s: seg, n: i64) {
    let o = 0;
    while o < 2 * n { s.u16@[o] = bswap(s.u16@[o]); o += 2; }
}

// bench: s=u32[n] n=n
fn fletcher(s: seg, n: i64) -> u64 {
    let a: u64 = 0;
    let b: u64 = 0;
    for i in 0..n { a += s.u32[i] as u64; b += a; }
    return a ^ b << 1;
}

// bench: d=u16[n] s=u32[n] n=n
fn to_bfloat16(d: seg, s: seg, n: i64) {
    for i in 0..n { d.u16[i] = ((s.u32[i] + 0x7fff + (s.u32[i] >> 16 & 1)) >> 16) as u16; }
}

// bench: parity=u64[n] stripes=u64[5*n] rows=5 n=n
fn raid_parity(parity: seg, stripes: seg, rows: i64, n: i64) {
    for disk in 0..rows {
        for i in 0..n { parity.u64[i] ^= stripes.u64[disk * n + i]; }
    }
}

// bench: a=u8[n]=9 b=u8[n]=9 n=n
fn match_length(a: seg, b: seg, n: i32) -> i32 {
    let length: i32 = 0;
    while length < n {
        if a.u8[length] != b.u8[length] { break; }
        length += 1;
    }
    return length;
}

// ---- Columnar queries

// bench: d=u8[n] a=f64[n] b=f64[n] n=n
fn less_than(d: seg, a: seg, b: seg, n: i64) {
    for i in 0..n { d.u8[i] = if a.f64[i] < b.f64[i] { 1 } else { 0 }; }
}

// bench: d=f64[n] cents=i32[n] n=n
fn decimal_to_double(d: seg, cents: seg, n: i64) {
    for i in 0..n { d.f64[i] = cents.i32[i] as f64 / 100.0; }
}

// bench: d=i64[n] a=i64[n]<1000000 k=12345 n=n
fn subtract_exact(d: seg, a: seg, k: i64, n: i64) {
    for i in 0..n { d.i64[i] = checked_sub(a.i64[i], k); }
}

// bench: d=i64[n] s=i64[n] keep=u8[n]<2 n=n
fn apply_selection(d: seg, s: seg, keep: seg, n: i64) -> i64 {
    let kept = 0;
    for i in 0..n {
        if keep.u8[i] == 1 { d.i64[kept] = s.i64[i]; kept += 1; }
    }
    return kept;
}

// bench: offsets=i64[n+1] lengths=u16[n] n=n
fn offsets_from_lengths(offsets: seg, lengths: seg, n: i64) {
    offsets.i64[0] = 0;
    for i in 0..n { offsets.i64[i + 1] = offsets.i64[i] + lengths.u16[i] as i64; }
}

// bench: s=u32[n] n=n
fn index_of_last_greatest(s: seg, n: i32) -> i32 {
    let best: u32 = 0;
    let at: i32 = 0;
    for i in 0..n {
        if s.u32[i] >= best { best = s.u32[i]; at = i; }
    }
    return at;
}

// bench: records=i32[4*n] n=n
fn total_of_open_orders(records: seg, n: i64) -> i64 {
    let total = 0;
    for i in 0..n {
        let order = records.slice(16 * i, 16);
        if order.i32[3] > 0 { total += order.i32[1] as i64; }
    }
    return total;
}

// bench: counts=u32[64] s=f32[n] n=n
fn bucket_counts(counts: seg, s: seg, n: i64) {
    for i in 0..n { counts.u32[((s.f32[i] + 1.0) * 31.5) as i32] += 1; }
}

// ---- Images

// bench: d=u8[n] a=u8[n] b=u8[n] n=n
fn cross_fade(d: seg, a: seg, b: seg, n: i64) {
    for i in 0..n { d.u8[i] = ((3 * a.u8[i] as u32 + b.u8[i] as u32 + 2) / 4) as u8; }
}

// bench: a=u8[n] b=u8[n] noise=12 n=n
fn changed_pixels(a: seg, b: seg, noise: i32, n: i64) -> i32 {
    let changed: i32 = 0;
    for i in 0..n {
        if abs(a.u8[i] as i32 - b.u8[i] as i32) > noise { changed += 1; }
    }
    return changed;
}

// bench: d=u8[3*n] s=u8[4*n] n=n
fn drop_alpha(d: seg, s: seg, n: i64) {
    for i in 0..n {
        for c in 0..3 { d.u8[3 * i + c] = s.u8[4 * i + c]; }
    }
}

// bench: d=u16[2*n] s=u16[n] n=n
fn double_width(d: seg, s: seg, n: i64) {
    for x in 0..n { d.u16[2 * x] = s.u16[x]; d.u16[2 * x + 1] = s.u16[x]; }
}

// bench: d=u8[n] s=u8[n+2] n=n
fn median_of_three(d: seg, s: seg, n: i64) {
    for x in 1..=n {
        let a = s.u8[x - 1];
        let b = s.u8[x];
        d.u8[x - 1] = max(min(a, b), min(max(a, b), s.u8[x + 1]));
    }
}

// bench: d=i32[8*n] s=u8[8*n] rows=8 n=n
fn row_integrals(d: seg, s: seg, rows: i64, n: i64) {
    for y in 0..rows {
        let sum: i32 = 0;
        for x in 0..n { sum += s.u8[y * n + x] as i32; d.i32[y * n + x] = sum; }
    }
}

// bench: d=u8[n] s=f32[n] n=n
fn to_bytes(d: seg, s: seg, n: i64) {
    for i in 0..n { d.u8[i] = (s.f32[i] * 255.0 + 0.5) as u8; }
}

// ---- Signals

// bench: s=f32[n] limit=0.7 n=n
fn hard_clip(s: seg, limit: f32, n: i64) {
    for i in 0..n {
        if s.f32[i] > limit { s.f32[i] = limit; } else if s.f32[i] < -limit { s.f32[i] = -limit; }
    }
}

// bench: a=f32[n] b=f32[n] n=n
#[reassoc]
fn squared_distance(a: seg, b: seg, n: i64) -> f32 {
    let sum: f32 = 0.0;
    for i in 0..n { let d = a.f32[i] - b.f32[i]; sum += d * d; }
    return sum;
}

// bench: d=i16[n] s=i16[n+3] n=n
fn moving_average(d: seg, s: seg, n: i64) {
    for i in 0..n {
        let sum: i32 = 0;
        for k in 0..4 { sum += s.i16[i + k] as i32; }
        d.i16[i] = (sum >> 2) as i16;
    }
}

// bench: d=f64[n] s=f64[n] window=f64[n] n=n
fn reversed_window(d: seg, s: seg, window: seg, n: i64) {
    for i in n - 1..=0 step -1 { d.f64[i] = s.f64[i] * window.f64[n - 1 - i]; }
}

// bench: s=i16[n] n=n
fn peak_level(s: seg, n: i64) -> i32 {
    let peak: i32 = 0;
    for i in 0..n { peak = max(peak, abs(s.i16[i] as i32)); }
    return peak;
}

// bench: d=f32[n] s=f32[n] n=n
fn biquad(d: seg, s: seg, n: i64) {
    let near: f32 = 0.0;
    let far: f32 = 0.0;
    for i in 0..n {
        let y = s.f32[i] + 0.5 * near - 0.25 * far;
        d.f32[i] = y;
        far = near;
        near = y;
    }
}

// ---- Parsing

// bench: s=u8[n]=53 n=n
fn skip_identifier(s: seg, n: i64) -> i64 {
    for i in 0..n {
        let c = s.u8[i];
        if !(c >= 97 && c <= 122 || c >= 48 && c <= 57 || c == 95) { return i; }
    }
    return n;
}

// bench: s=u16[n] n=n
fn utf8_length(s: seg, n: i64) -> i64 {
    let bytes = 0;
    for i in 0..n {
        bytes += 1;
        if s.u16[i] > 0x7f { bytes += 1; }
        if s.u16[i] > 0x7ff { bytes += 1; }
    }
    return bytes;
}

// bench: d=u8[n] s=u8[n]<64 n=n
fn inside_quotes(d: seg, s: seg, n: i64) {
    let inside: u8 = 0;
    for i in 0..n { inside ^= (s.u8[i] == 34) as u8; d.u8[i] = inside; }
}

// bench: d=u8[n] s=u8[n]<58 n=n
fn keep_digits(d: seg, s: seg, n: i32) -> i32 {
    let kept: i32 = 0;
    for i in 0..n {
        if s.u8[i] >= 48 && s.u8[i] <= 57 { d.u8[kept] = s.u8[i] - 48; kept += 1; }
    }
    return kept;
}

// bench: s=u8[n]=7 n=n
fn is_palindrome(s: seg, n: i64) -> i32 {
    let i = 0;
    let j = n - 1;
    while i < j {
        if s.u8[i] != s.u8[j] { return 0; }
        i += 1;
        j -= 1;
    }
    return 1;
}
