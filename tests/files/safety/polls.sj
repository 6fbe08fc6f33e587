// A host function may take any time, so a loop that calls one polls in every iteration.

extern fn interrupt_if(condition: bool);

// run: d=u8[n]=0 n={9,200}
// => 2 Interrupted; digest aa808dcc
fn stops_right_after_the_call(d: seg, n: i64) {
    for i in 0..n { interrupt_if(i == 5); d.u8[i] = 1; }
}
