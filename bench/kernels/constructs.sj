// Not for timing: these use what the suite does not, to test that twins mean the same as their kernels.

// bench: d=i64[n] a=i64[n]! b=u64[n] n=n
fn wide(d: seg, a: seg, b: seg, n: i64) -> u64 {
    let least: u64 = 0xffff_ffff_ffff_ffff;
    for i in 0..n {
        let x = a.i64[i];
        let y = b.u64[i];
        least = min(least, max(y, 77) / (x as u64 | 1) + y % 1000);
        d.i64[i] = abs(x) + (x >> i) + (y >> i) as i64 - x / (i | 1) + x % -1 + rotr(x, i) + clz(y) as i64 + ctz(x) + !x;
    }
    return least;
}

// bench: d=i32[n] a=i8[n]! b=u16[n] c=u32[n] n=n
fn narrow(d: seg, a: seg, b: seg, c: seg, n: i32) -> i16 {
    let mixed: i16 = 0;
    for i in n - 1..=0 step -1 {
        let x = a.i8[i];
        let y = b.u16[i];
        let z = c.u32[i];
        mixed += (rotl(x, i) + popcount(x) - clz(x) * ctz(x) + sat_add(x, 100) + abs(x) + -x + (x << i)) as i16;
        mixed ^= (bswap(y) + sat_sub(y, 30000) + rotr(y, 3) + (y >> i) + y * y) as i16;
        d.i32[i] = sat_sub(z as i32, 1 << 30) + (z / 7 + (z > 3000000000) as u32) as i32 + checked_mul(i, 3);
    }
    return mixed;
}

// bench: d=f64[n] e=u64[n] s=f32[n]! k=0.1 flag=true n=n
fn floats(d: seg, e: seg, s: seg, k: f64, flag: bool, n: i64) -> f32 {
    let total: f32 = 0.0;
    for i in 0..n {
        let x = s.f32[i];
        d.f64[i] = fma(min(x, 2.0) as f64, k, sqrt(abs(x)) as f64) * k + (trunc(x) + round(-x) / ceil(floor(x))) as f64;
        e.u64[i] = x as u64 + x as u32 as u64 + x as i64 as u64 + x as i8 as u64 + x as u16 as u64;
        total += select(flag, e.u64[i] as f32, 1.0) * 1e-20;
    }
    return total;
}

// bench: s=u8[4*n] n=n
fn flow(s: seg, n: i64) -> bool {
    let i = -1;
    let count = 0;
    while true {
        i += 1;
        if i >= n || i == s.i32.len { break; }
        let record = s.slice(4 * i, 4);
        if !(record.u8[0] < 200) && record.u16@[1] & 1 == 0 { continue; }
        let kind = record.u8[check_index(3, record.len)];
        count += if kind < 50 { 1 } else if kind < 150 { 2 } else { 3 };
        record.u8[0] = count as u8;
    }
    return count & 1 == 0;
}
