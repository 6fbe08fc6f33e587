//! From a `run:` line to the arguments of each run. They depend on nothing but the line.

use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt::{self, Display, Formatter};

use segjit::{ItemKind, Type};

use crate::Result;
use crate::expression::{Number, Scope};
use crate::file::{Case, Kernel};
use crate::outcome::Digest;

/// Around each width of vector, and of unrolled loop.
const SWEEP: &str = "0..10,15..18,31..34,47,63..66,100,127..130,255..258,513,700,5000";
/// A longer segment starts as zeros, and only the pages that are touched exist.
const HUGE: usize = 64 << 20;
const KEYWORDS: [&str; 4] = ["read_only", "addressable", "takes", "boxes"];

/// One call.
pub struct Run<'s> {
    scope: Scope<'s>,
    /// The segment that has only five sevenths of its length.
    cut: Option<&'s str>,
}

impl Display for Run<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", self.scope)?;
        self.cut.map_or(Ok(()), |name| write!(f, ", {name} cut short"))
    }
}

/// Memory that a run starts with.
pub struct Image<'s> {
    pub name: &'s str,
    pub element: Type,
    pub len: usize,
    /// Empty if it is huge.
    pub bytes: Vec<u8>,
}

impl Image<'_> {
    pub fn is_huge(&self) -> bool {
        self.len > HUGE
    }
}

/// An image from some byte on.
pub struct View<'s> {
    pub name: &'s str,
    pub image: usize,
    pub offset: usize,
    pub is_writable: bool,
    pub is_addressable: bool,
}

pub enum Input {
    Word(u64),
    View(usize),
    Box(Vec<u8>),
    /// The same object as the argument at this position.
    SameBox(usize),
}

#[derive(Default)]
pub struct Inputs<'s> {
    pub images: Vec<Image<'s>>,
    pub views: Vec<View<'s>>,
    pub arguments: Vec<Input>,
}

impl<'s> Case<'s> {
    pub fn setting(&self, name: &str) -> Option<&'s str> {
        self.settings.iter().find(|setting| setting.0 == name).map(|setting| setting.1)
    }

    fn lists(&self, keyword: &str, name: &str) -> bool {
        self.setting(keyword).is_some_and(|names| names.split(',').any(|listed| listed == name))
    }

    fn segments(&self, kernel: &Kernel) -> impl Iterator<Item = (&'s str, &'s str)> {
        self.settings.iter().copied().filter(|(name, _)| type_of(kernel, name) == Some(Type::SEG))
    }

    /// Every combination of the scalars, each of which may depend on those before it.
    pub fn runs(&self, kernel: &Kernel) -> Result<Vec<Run<'s>>> {
        let is_scalar = |(name, _): &(&str, &str)| {
            !KEYWORDS.contains(name) && type_of(kernel, name).is_none_or(|ty| ty != Type::SEG && !ty.is_box())
        };
        let mut scopes = vec![Scope::default()];
        for (name, text) in
            self.is_sweep.then_some(("n", SWEEP)).into_iter().chain(self.settings.iter().copied().filter(is_scalar))
        {
            for scope in core::mem::take(&mut scopes) {
                scopes.extend(
                    scope.choices(text)?.into_iter().map(|value| Scope([&scope.0[..], &[(name, value)]].concat())),
                );
            }
        }
        let arrays = self.segments(kernel).filter(|(_, text)| self.is_sweep && text.contains('['));
        let cuts: Vec<_> = [None].into_iter().chain(arrays.map(|(name, _)| Some(name))).collect();
        Ok(scopes.iter().flat_map(|scope| cuts.iter().map(|&cut| Run { scope: scope.clone(), cut })).collect())
    }

    /// An image of more than `longest` bytes is left empty.
    pub fn inputs(&self, kernel: &Kernel, run: &Run, longest: usize) -> Result<Inputs<'s>> {
        let mut inputs = Inputs::default();
        let (arrays, views): (Vec<_>, Vec<_>) = self.segments(kernel).partition(|(_, text)| text.contains(['[', ':']));
        for (name, text) in arrays.into_iter().chain(views) {
            let (image, offset) = if text.contains(['[', ':']) {
                inputs.images.push(image(name, text, run, longest)?);
                (inputs.images.len() - 1, 0)
            } else {
                let (whole, offset) = text.split_once('+').ok_or(format!("`{text}` is no array and no view"))?;
                let image = inputs
                    .images
                    .iter()
                    .position(|image| image.name == whole)
                    .ok_or(format!("`{whole}` is no array"))?;
                (image, inputs.images[image].len.min(run.scope.evaluate(offset)?.int()? as usize))
            };
            let (is_writable, is_addressable) = (!self.lists("read_only", name), self.lists("addressable", name));
            inputs.views.push(View { name, image, offset, is_writable, is_addressable });
        }
        let parameters = &kernel.signature().parameters;
        for (name, ty) in parameters {
            let input = match (inputs.views.iter().position(|view| view.name == name), self.setting(name)) {
                (Some(view), _) => Input::View(view),
                (_, Some(text)) if ty.is_box() => match parameters.iter().position(|(other, _)| other == text) {
                    Some(earlier) => Input::SameBox(earlier),
                    None => Input::Box(encode(
                        ty.element(),
                        run.scope.choices(text)?.into_iter().cycle().take(ty.lanes() as usize),
                    )?),
                },
                _ => Input::Word(run.scope.get(name)?.bits(*ty)?),
            };
            inputs.arguments.push(input);
        }
        Ok(inputs)
    }
}

fn type_of(kernel: &Kernel, name: &str) -> Option<Type> {
    let parameter = kernel.signature().parameters.iter().find(|parameter| parameter.0 == name);
    let bound = kernel.of_kind(ItemKind::Segment).find(|item| item.name == name);
    parameter.map(|parameter| parameter.1).or(bound.map(|_| Type::SEG))
}

fn encode(ty: Type, numbers: impl IntoIterator<Item = Number>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for number in numbers {
        bytes.extend_from_slice(&number.bits(ty)?.to_le_bytes()[..ty.bytes() as usize]);
    }
    Ok(bytes)
}

/// `T:1,2,3`, or `T[count]` and then nothing, `<bound`, `=value` or `!`.
fn image<'s>(name: &'s str, text: &str, run: &Run, longest: usize) -> Result<Image<'s>> {
    let (element, rest) = text.split_at(text.find(['[', ':']).unwrap_or_default());
    let element = Type::from_name(element).ok_or(format!("`{element}` is not a type"))?;
    let Some((count, filling)) = rest[1..].split_once(']') else {
        let bytes = encode(element, run.scope.choices(&rest[1..])?)?;
        return Ok(Image { name, element, len: bytes.len(), bytes });
    };
    let count = run.scope.evaluate(count)?.int()?.max(0) as usize;
    let mut image = Image { name, element, len: count * element.bytes() as usize, bytes: Vec::new() };
    if image.len > longest {
        return Ok(image);
    } else if image.is_huge() {
        return if filling == "=0" { Ok(image) } else { Err(format!("`{name}` is huge, so it must be `=0`")) };
    }
    image.bytes = fill(element, count, filling, name, &run.scope)?;
    if run.cut == Some(name) {
        image.len = image.len * 5 / 7;
        image.bytes.truncate(image.len);
    }
    Ok(image)
}

/// The elements that the `filling` of an array asks for. Its name and the scalars seed the random ones.
pub fn fill(element: Type, count: usize, filling: &str, name: &str, scope: &Scope) -> Result<Vec<u8>> {
    let mut random = Random(Digest::of(format!("{name}{scope}").as_bytes()));
    let operand = filling.get(1..).filter(|operand| !operand.is_empty()).map(|operand| scope.evaluate(operand));
    match (filling.chars().next(), operand.transpose()?) {
        (None, _) => encode(element, (0..count).map(|_| random.any(element))),
        (Some('!'), None) => encode(element, (0..count).map(|_| random.edge(element))),
        (Some('<'), Some(bound)) => encode(element, (0..count).map(|_| random.below(element, bound))),
        (Some('='), Some(value)) => encode(element, (0..count).map(|_| value)),
        _ => Err(format!("cannot read `{filling}`")),
    }
}

/// SplitMix64. The expected digests depend on it.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn fraction(&mut self) -> f64 {
        (self.next() >> 11) as f64 / (1u64 << 53) as f64
    }

    fn any(&mut self, ty: Type) -> Number {
        if ty.is_float() { Number::Float(2.0 * self.fraction() - 1.0) } else { Number::Int(self.next().into()) }
    }

    fn below(&mut self, ty: Type, bound: Number) -> Number {
        match bound {
            Number::Int(bound) if !ty.is_float() => Number::Int((i128::from(self.next() >> 1) * bound) >> 63),
            _ => Number::Float(self.fraction() * bound.float()),
        }
    }

    fn edge(&mut self, ty: Type) -> Number {
        let choice = self.next() as usize;
        if !ty.is_float() {
            let sign = 1i128 << (ty.lane_bits() - 1);
            let edges = [0, 1, 2, -1, -2, sign, sign + 1, sign - 1, sign - 2];
            return Number::Int(edges[choice % edges.len()]);
        }
        let (largest, subnormal) = if ty == Type::F32 { (f32::MAX.into(), 1e-40) } else { (f64::MAX, 1e-310) };
        let powers = [7, 8, 15, 16, 31, 32, 63, 64].map(|exponent| (1u128 << exponent) as f64);
        let edges =
            [0.0, 1.0, 0.5, 2.5, f64::NAN, f64::INFINITY, largest, subnormal, powers[(choice >> 8) % powers.len()]];
        let magnitude = edges[(choice >> 16) % edges.len()];
        Number::Float(if choice & 1 == 0 { magnitude } else { -magnitude })
    }
}
