use super::*;

/// Words of `N` bits, kept sign-extended.
struct Small<const N: u32>;

fn signed(bits: u32, value: i64) -> i64 {
    value << (64 - bits) >> (64 - bits)
}

fn unsigned(bits: u32, value: i64) -> i64 {
    value & ((1 << bits) - 1)
}

impl<const N: u32> Words for Small<N> {
    type Word = i64;
    const BITS: u32 = N;

    fn word(&mut self, value: i64) -> Result<i64> {
        Ok(signed(N, value))
    }

    fn apply(&mut self, op: Op, a: i64, b: i64) -> Result<i64> {
        self.word(match op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::MinS => a.min(b),
            Op::MaxS => a.max(b),
            Op::LtS => i64::from(a < b),
            Op::LeS => i64::from(a <= b),
            Op::LtU => i64::from(unsigned(N, a) < unsigned(N, b)),
            Op::LeU => i64::from(unsigned(N, a) <= unsigned(N, b)),
            _ => panic!("{op:?}"),
        })
    }

    fn choose(&mut self, condition: i64, then: i64, otherwise: i64) -> Result<i64> {
        Ok(if condition != 0 { then } else { otherwise })
    }
}

const BITS: u32 = 6;
const WORDS: core::ops::Range<i64> = -32..32;

fn relations() -> impl Iterator<Item = Relation> {
    let ordered = [Side::Below, Side::Above]
        .into_iter()
        .flat_map(|side| (0..4).map(move |k| Relation { side, strict: k & 1 != 0, signed: k & 2 != 0 }));
    ordered.chain([Relation { side: Side::Either, strict: true, signed: false }])
}

/// Whether the exact `value`, reached from `first`, is still in range and in `relation` to `limit`.
fn plainly_holds(relation: Relation, first: i64, moved: i64, limit: i64) -> bool {
    let read = |word| if relation.signed { signed(BITS, word) } else { unsigned(BITS, word) };
    let (value, limit) = (read(first) + moved, read(limit));
    match relation.side {
        Side::Either => read(value) != limit,
        _ if read(value) != value => false,
        Side::Below => value < limit || !relation.strict && value == limit,
        Side::Above => value > limit || !relation.strict && value == limit,
    }
}

fn passes(span: Span<i64>, relation: Relation, limit: i64) -> bool {
    let m = &mut Small::<BITS>;
    (relation.side == Side::Either || span.is_unbroken(m, relation).unwrap() != 0)
        && span.satisfies(m, relation, limit).unwrap() != 0
}

#[test]
fn a_swept_span_passes_exactly_when_every_value_in_it_does() {
    let m = &mut Small::<BITS>;
    for (relation, first, limit) in relations().flat_map(|r| WORDS.flat_map(move |a| WORDS.map(move |b| (r, a, b)))) {
        for (stride, steps, extent) in [(1, 0, 0), (1, 31, 0), (-1, 9, 2), (3, 7, 1), (-5, 6, 0), (0, 9, 3)] {
            let moves = (stride * steps).min(0)..=(stride * steps).max(0) + extent;
            let expected = moves.into_iter().all(|moved| plainly_holds(relation, first, moved, limit));
            for stride in [Stride::Known(stride), Stride::Runtime(stride)] {
                let span = Span::new(m, first, extent).unwrap().swept(m, stride, steps).unwrap();
                assert_eq!(passes(span, relation, limit), expected, "{relation:?} {first} {stride:?} {steps} {limit}");
            }
        }
    }
}

#[test]
fn room_is_exactly_the_distance_to_the_first_failure() {
    let m = &mut Small::<BITS>;
    for (relation, first, limit) in relations().flat_map(|r| WORDS.flat_map(move |a| WORDS.map(move |b| (r, a, b)))) {
        for (extent, sign) in [(0, 1), (0, -1), (2, 1), (2, -1)] {
            let span = Span::new(m, first, extent).unwrap();
            if passes(span, relation, limit) {
                let fails =
                    |moved: &i64| (0..=extent).any(|k| !plainly_holds(relation, first, sign * moved + k, limit));
                let room = unsigned(BITS, span.room(m, relation, limit, sign > 0).unwrap());
                assert_eq!(Some(room + 1), (0..200).find(fails), "{relation:?} {first} {extent} {sign} {limit}");
            }
        }
    }
}

#[test]
fn spans_are_apart_exactly_when_they_share_no_address() {
    let m = &mut Small::<BITS>;
    for (a, b, wide, wider) in WORDS.flat_map(|a| WORDS.flat_map(move |b| (0..36).map(move |k| (a, b, k / 6, k % 6)))) {
        let expected = (0..=wide).all(|x| (0..=wider).all(|y| signed(BITS, a + x) != signed(BITS, b + y)));
        let (one, other) = (Span::new(m, a, wide).unwrap(), Span::new(m, b, wider).unwrap());
        assert_eq!(one.is_apart(m, other).unwrap() != 0, expected);
    }
}

#[test]
fn a_clear_window_reorders_no_byte_and_is_exact_for_plain_walks() {
    let m = &mut Small::<10>;
    let accesses = [(0, 1), (0, 4), (3, 2), (-4, 4)];
    for (stride, nearest, reach) in (-8..=8).flat_map(|k| (0..12).map(move |n| (k, n % 2, n / 2))).filter(|c| c.0 != 0)
    {
        for (earlier, later) in accesses.iter().flat_map(|&a| accesses.map(|b| (a, b))) {
            for distance in -80..80 {
                let reorders = (nearest..=reach).any(|back| {
                    let (a, b) = (earlier.0, distance + later.0 - stride * back);
                    a < b + later.1 && b < a + earlier.1
                });
                let window = Window::new(stride, nearest, earlier, later);
                let is_clear = window.is_clear(m, stride, [500, signed(10, 500 + distance), reach]).unwrap() != 0;
                assert!(!(is_clear && reorders), "{stride} {nearest} {reach} {earlier:?} {later:?} {distance}");
                if earlier.1 == stride.abs() && later.1 == stride.abs() && reach >= nearest {
                    assert_eq!(is_clear, !reorders);
                }
            }
        }
    }
}

#[test]
fn a_narrowed_check_agrees_with_the_wide_one_at_widths_8_and_5() {
    let m = &mut Small::<8>;
    for stride in (-7..=7i64).filter(|&stride| stride != 0) {
        for steps in (0..).take_while(|steps| stride.abs() * (steps + 2) <= 15) {
            for (first, limit) in (-128..128).flat_map(|first| (0..128).map(move |limit| (first, limit))) {
                let [offset, narrow_limit] = narrow_check(m, first, stride, steps, limit).unwrap();
                for j in 0..=steps {
                    let wide = unsigned(8, first + stride * j) < limit;
                    let narrow = unsigned(5, offset + stride * j) < unsigned(5, narrow_limit);
                    assert_eq!(narrow, wide, "first {first} stride {stride} steps {steps} limit {limit} j {j}");
                }
            }
        }
    }
}
