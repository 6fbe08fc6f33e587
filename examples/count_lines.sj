// Counts line feeds, as `wc -l` does.
fn count_lines(text: seg) -> i64 {
    let count = 0;
    for i in 0..text.len {
        if text.u8[i] == 10 { count += 1; }
    }
    return count;
}
