// Kernels from real jobs, written after the loop rules were tuned. Do not tune to them: when one shows a gap, mend the
// rule, move the kernel to the file tests, and write a new one here.

// ---- Codecs

// bench: d=u16[n] s=u32[n]<60000 base=100 n=n
fn frame_of_reference(d: seg, s: seg, base: u32, n: i64) {
    for i in 0..n { d.u16[i] = (s.u32[i] - base) as u16; }
}

// bench: d=i64[n] s=i16[n] first=1700000000 n=n
fn timestamps_from_deltas(d: seg, s: seg, first: i64, n: i64) {
    let t = first;
    for i in 0..n { t += s.i16[i] as i64; d.i64[i] = t; }
}

// bench: d=u8[4*n] s=u8[3*n] alphabet=u8[64] n=n
fn base64(d: seg, s: seg, alphabet: seg, n: i64) {
    for i in 0..n {
        let a = s.u8[3 * i];
        let b = s.u8[3 * i + 1];
        let c = s.u8[3 * i + 2];
        d.u8[4 * i] = alphabet.u8[a >> 2];
        d.u8[4 * i + 1] = alphabet.u8[(a << 4 | b >> 4) & 63];
        d.u8[4 * i + 2] = alphabet.u8[(b << 2 | c >> 6) & 63];
        d.u8[4 * i + 3] = alphabet.u8[c & 63];
    }
}

// bench: d=u8[n] s=u8[2*n] n=n
fn pack_nibbles(d: seg, s: seg, n: i32) {
    for i in 0..n { d.u8[i] = s.u8[2 * i] & 15 | s.u8[2 * i + 1] << 4; }
}

// bench: s=u16[n]<3 n=n
fn count_runs(s: seg, n: i64) -> i64 {
    let runs = 1;
    for i in 1..n {
        if s.u16[i] != s.u16[i - 1] { runs += 1; }
    }
    return runs;
}

// bench: s=u8[2*n] n=n
fn internet_checksum(s: seg, n: i64) -> u16 {
    let sum: u64 = 0;
    for o in 0..2 * n step 2 { sum += bswap(s.u16@[o]) as u64; }
    return !(sum % 65535) as u16;
}

// bench: row=u8[n] above=u8[n] n=n
fn png_average_filter(row: seg, above: seg, n: i64) {
    for i in 1..n { row.u8[i] += ((row.u8[i - 1] as i32 + above.u8[i] as i32) >> 1) as u8; }
}

// ---- Columnar queries

// bench: d=u8[n] s=i32[n]<1000 lo=100 hi=600 n=n
fn between(d: seg, s: seg, lo: i32, hi: i32, n: i64) {
    for i in 0..n { d.u8[i] = (s.i32[i] >= lo && s.i32[i] <= hi) as u8; }
}

// bench: d=f64[n] a=f64[n] valid=u8[n]<2 fallback=0.0 n=n
fn coalesce(d: seg, a: seg, valid: seg, fallback: f64, n: i64) {
    for i in 0..n { d.f64[i] = if valid.u8[i] != 0 { a.f64[i] } else { fallback }; }
}

// bench: out=i64[2] v=i64[n]<1000000 day=i32[n]<365 from=100 n=n
fn sum_and_count_where(out: seg, v: seg, day: seg, from: i32, n: i64) {
    let sum = 0;
    let count = 0;
    for i in 0..n {
        if day.i32[i] >= from { sum += v.i64[i]; count += 1; }
    }
    out.i64[0] = sum;
    out.i64[1] = count;
}

// bench: d=f64[n] s=f64[n] n=n
fn keep_positive(d: seg, s: seg, n: i64) -> i64 {
    let kept = 0;
    let i = 0;
    while i < n {
        let v = s.f64[i];
        i += 1;
        if v <= 0.0 { continue; }
        d.f64[kept] = v;
        kept += 1;
    }
    return kept;
}

// bench: d=i32[n] offsets=i32[n+1] n=n
fn string_lengths(d: seg, offsets: seg, n: i32) {
    for i in 0..n { d.i32[i] = offsets.i32[i + 1] - offsets.i32[i]; }
}

// bench: d=i32[n] a=i32[n]<30000 b=i32[n]<30000 n=n
fn multiply_exact(d: seg, a: seg, b: seg, n: i64) {
    for i in 0..n { d.i32[i] = checked_mul(a.i32[i], b.i32[i]); }
}

// bench: d=u32[n] keys=u32[n] n=n
fn hash_partition(d: seg, keys: seg, n: i64) {
    for i in 0..n { d.u32[i] = rotl(keys.u32[i] * 0xcc9e2d51, 15) * 0x1b873593 % 1000; }
}

// bench: d=i64[n] s=i64[1000] rows_wanted=u32[n]<1000 n=n
fn take(d: seg, s: seg, rows_wanted: seg, n: i64) {
    for i in 0..n { d.i64[i] = s.i64[rows_wanted.u32[i]]; }
}

// ---- Images

// bench: d=u8[n] s=u8[n] level=128 n=n
fn threshold(d: seg, s: seg, level: i32, n: i64) {
    for i in 0..n {
        if s.u8[i] as i32 > level { d.u8[i] = 255; } else { d.u8[i] = 0; }
    }
}

// bench: p=u8[4*n] n=n
fn premultiply_alpha(p: seg, n: i64) {
    for i in 0..n {
        let alpha = p.u8[4 * i + 3] as u32;
        for c in 0..3 { p.u8[4 * i + c] = ((p.u8[4 * i + c] as u32 * alpha + 127) / 255) as u8; }
    }
}

// bench: d=u16[n] s=u32[n] n=n
fn to_rgb565(d: seg, s: seg, n: i64) {
    for i in 0..n {
        let p = s.u32[i];
        d.u16[i] = (p >> 8 & 0xf800 | p >> 5 & 0x7e0 | p >> 3 & 0x1f) as u16;
    }
}

// bench: d=u8[n] top=u8[2*n] bottom=u8[2*n] n=n
fn halve(d: seg, top: seg, bottom: seg, n: i64) {
    for x in 0..n {
        let sum = top.u8[2 * x] as u16 + top.u8[2 * x + 1] as u16 + bottom.u8[2 * x] as u16 + bottom.u8[2 * x + 1] as u16;
        d.u8[x] = ((sum + 2) >> 2) as u8;
    }
}

// bench: d=u8[8*n] s=u8[8*n] rows=8 n=n
fn edges(d: seg, s: seg, rows: i32, n: i32) {
    for y in 1..rows - 1 {
        for x in 1..n - 1 {
            let across = s.u8[y * n + x + 1] as i32 - s.u8[y * n + x - 1] as i32;
            let down = s.u8[(y + 1) * n + x] as i32 - s.u8[(y - 1) * n + x] as i32;
            d.u8[y * n + x] = min(abs(across) + abs(down), 255) as u8;
        }
    }
}

// bench: a=u8[n] b=u8[n] n=n
fn squared_error(a: seg, b: seg, n: i64) -> i64 {
    let sum = 0;
    for i in 0..n {
        let e = a.u8[i] as i32 - b.u8[i] as i32;
        sum += (e * e) as i64;
    }
    return sum;
}

// bench: d=u32[n] sprite=u32[n]<2 n=n
fn blit_with_key(d: seg, sprite: seg, n: i64) {
    for i in 0..n {
        if sprite.u32[i] != 0 { d.u32[i] = sprite.u32[i]; }
    }
}

// ---- Signals

// bench: d=i16[n] a=i16[n] b=i16[n] n=n
fn mix(d: seg, a: seg, b: seg, n: i64) {
    for i in 0..n { d.i16[i] = max(min(a.i16[i] as i32 + b.i16[i] as i32, 32767), -32768) as i16; }
}

// bench: s=i16[n] n=n
fn zero_crossings(s: seg, n: i64) -> i32 {
    let count: i32 = 0;
    let was_negative = false;
    for i in 0..n {
        let is_negative = s.i16[i] < 0;
        if is_negative != was_negative { count += 1; }
        was_negative = is_negative;
    }
    return count;
}

// bench: s=f32[n] n=n
fn loudest_sample(s: seg, n: i64) -> i64 {
    let peak: f32 = 0.0;
    let at = 0;
    for i in 0..n {
        if abs(s.f32[i]) > peak { peak = abs(s.f32[i]); at = i; }
    }
    return at;
}

// bench: d=f32[n] s=f32[n] slope=0.001 n=n
fn fade_in(d: seg, s: seg, slope: f32, n: i32) {
    for i in 0..n { d.f32[i] = s.f32[i] * min(i as f32 * slope, 1.0); }
}

// bench: d=f32[n] s=f32[2*n] n=n
fn magnitudes(d: seg, s: seg, n: i64) {
    for i in 0..n { d.f32[i] = sqrt(s.f32[2 * i] * s.f32[2 * i] + s.f32[2 * i + 1] * s.f32[2 * i + 1]); }
}

// bench: out=f64[2] s=f64[n] n=n
#[reassoc]
fn moments(out: seg, s: seg, n: i64) -> f64 {
    let sum = 0.0;
    let squares = 0.0;
    for i in 0..n { sum += s.f64[i]; squares += s.f64[i] * s.f64[i]; }
    return squares - sum;
}

// ---- Parsing

// bench: s=u8[n]<30 n=n
fn find_quote_or_escape(s: seg, n: i64) -> i64 {
    let i = 0;
    while i < n && s.u8[i] != 34 && s.u8[i] != 92 { i += 1; }
    return i;
}

// bench: s=u8[n]=32 n=n
fn trim_end(s: seg, n: i64) -> i64 {
    let end = n;
    while end > 0 && s.u8[end - 1] == 32 { end -= 1; }
    return end;
}

// bench: s=u8[n] n=n
fn count_code_points(s: seg, n: i64) -> i64 {
    let count = 0;
    for i in 0..n { count += (s.u8[i] & 0xc0 != 0x80) as i64; }
    return count;
}

// bench: at=u32[n] s=u8[n]<50 n=n
fn index_commas(at: seg, s: seg, n: i64) -> i64 {
    let found = 0;
    for i in 0..n {
        if s.u8[i] == 44 { at.u32[found] = i as u32; found += 1; }
    }
    return found;
}

// bench: d=u16[n] s=u8[n]<128 n=n
fn widen_while_ascii(d: seg, s: seg, n: i64) -> i64 {
    for i in 0..n {
        if s.u8[i] > 127 { return i; }
        d.u16[i] = s.u8[i] as u16;
    }
    return n;
}

// bench: s=u8[n]=55 n=n
fn parse_digits(s: seg, n: i64) -> u64 {
    let value: u64 = 0;
    for i in 0..n {
        let digit = s.u8[i] - 48;
        if digit > 9 { break; }
        value = 10 * value + digit as u64;
    }
    return value;
}
