//! The README's chart: each kernel's speed-up, as a bar on a logarithmic scale.

use crate::geometric_mean;
use crate::speed::Cell;

const WIDTH: f64 = 760.0;
const LEFT: f64 = 170.0;
const RIGHT: f64 = WIDTH - 60.0;
const TOP: f64 = 62.0;
const ROW: f64 = 17.0;

pub fn draw(cells: &[Cell], cpu: &str) -> String {
    let mut names: Vec<&str> = cells.iter().map(|cell| cell.kernel).collect();
    names.sort();
    names.dedup();
    let mean_of =
        |name: &str| geometric_mean(cells.iter().filter(|cell| cell.kernel == name).filter_map(Cell::speed_up));
    let mut bars: Vec<(&str, f64)> = names.into_iter().filter_map(|name| Some((name, mean_of(name)?))).collect();
    bars.sort_by(|a, b| b.1.total_cmp(&a.1));
    bars.extend(geometric_mean(cells.iter().filter_map(Cell::speed_up)).map(|mean| ("geometric mean", mean)));

    let powers = bars.iter().map(|bar| bar.1.log2());
    let (low, high) = (powers.clone().fold(-1.0, f64::min).floor(), powers.fold(1.0, f64::max).ceil());
    let x = |ratio: f64| LEFT + (ratio.log2() - low) / (high - low) * (RIGHT - LEFT);
    let bottom = TOP + ROW * bars.len() as f64;
    let mut sizes: Vec<String> = cells.iter().map(|cell| cell.size.name()).collect();
    sizes.dedup();
    let cpu = cpu.replace('&', "&amp;").replace('<', "&lt;");

    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {}" font-family="sans-serif" font-size="12" fill="#1f2328">
<rect width="100%" height="100%" fill="white"/>
<text x="12" y="24" font-size="15" font-weight="bold">segjit's speed over the fastest peer, with every check kept</text>
<text x="12" y="43" fill="#59636e">Geometric mean over the sizes {}. {cpu}</text>
"##,
        bottom + 28.0,
        sizes.join(", ")
    );
    for ratio in (low as i32..=high as i32).map(|power| 2f64.powi(power)) {
        let (x, stroke) = (x(ratio), if ratio == 1.0 { "#1f2328" } else { "#d1d9e0" });
        svg += &format!("<path d=\"M{x:.1} {TOP}V{bottom}\" stroke=\"{stroke}\"/>");
        svg += &format!("<text x=\"{x:.1}\" y=\"{}\" text-anchor=\"middle\">{ratio}×</text>\n", bottom + 16.0);
    }
    for (row, &(name, ratio)) in bars.iter().enumerate() {
        let (y, start, end) = (TOP + ROW * row as f64, x(ratio.min(1.0)), x(ratio.max(1.0)));
        let fill = if row + 1 == bars.len() {
            "#1f2328"
        } else if ratio < 1.0 {
            "#bc4c00"
        } else {
            "#0969da"
        };
        svg += &format!("<text x=\"{}\" y=\"{}\" text-anchor=\"end\">{name}</text>", LEFT - 10.0, y + 12.0);
        svg += &format!(
            "<rect x=\"{start:.1}\" y=\"{}\" width=\"{:.1}\" height=\"12\" fill=\"{fill}\"/>",
            y + 2.0,
            end - start
        );
        svg += &format!("<text x=\"{:.1}\" y=\"{}\">{ratio:.2}</text>\n", end + 5.0, y + 12.0);
    }
    svg + "</svg>\n"
}
