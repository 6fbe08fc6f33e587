// The type of each index allows a whole table, but something else keeps it within a smaller one.

// run: d=u8[40] t=u8[size] size={39,40,64}
// => 3 Ok; digest 04cc98d9
fn bounded_by_the_counter(d: seg, t: seg) {
    if t.len >= 40 {
        for i in 0u32..40 { d.u8[i] = t.u8[i & 63]; }
    }
}

// run: d=u8[100] t=u8[2**26+100]=0 n={40,100}
// => 2 Ok; digest 69ebeaa6
fn linear_at_a_far_offset(d: seg, t: seg, n: u8) {
    for i in 0..n { d.u8[i] = t.u8[i as i64 + 67108864]; }
}
