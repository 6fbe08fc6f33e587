// Two-dimensional copies with any pitch.
// run: m=i32[600] to={0,200,560,561} from={0,203,400} to_pitch={-41,-40,0,1,40,2**62} from_pitch={-40,0,39} rows=5 n=40
// => 88 Ok, 128 OutOfBounds; digest 4163ef8d
// run: m=i32[600] to={0,-1,600} from=300 to_pitch=50 from_pitch=50 rows={0,6,7} n={0,50}
// => 13 Ok, 5 OutOfBounds; digest fdfd6f0e
fn pitched_rows(m: seg, to: i64, from: i64, to_pitch: i64, from_pitch: i64, rows: i64, n: i64) {
    for r in 0..rows {
        for c in 0..n { m.i32[to + r * to_pitch + c] = m.i32[from + r * from_pitch + c] + 1; }
    }
}
