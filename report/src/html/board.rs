//! A position as SVG, with moves marked by arrows.

use plyfleet_engine::{Board, Color, PieceKind, Square};

use super::{Html, join, parts::remark, when};

/// Why a move is marked. Each kind of arrow has a stroke of its own, as well as a colour.
#[derive(Clone, Copy)]
pub enum Arrow {
    Played,
    Missing,
    Invented,
}

/// The centre of a square, where a square is 10 wide.
fn centre(square: Square) -> (u8, u8) {
    (10 * square.file() + 5, 75 - 10 * square.rank())
}

/// The arrows for a move in `before`. It is in UCI, and need not be legal. Castling in Chess960 is
/// written as the king taking its rook, and is drawn to where the two land.
pub fn arrows(before: &Board, kind: Arrow, uci: &str) -> Vec<(Arrow, String)> {
    let castling = || {
        let (from, to) =
            (uci.get(..2)?.parse::<Square>().ok()?, uci.get(2..4)?.parse::<Square>().ok()?);
        let (king, rook) = (before.piece_at(from)?, before.piece_at(to)?);
        let is_castling =
            (king.kind, rook.kind, rook.color) == (PieceKind::King, PieceKind::Rook, king.color);
        let files = if to.file() > from.file() { ['g', 'f'] } else { ['c', 'd'] };
        let steps = [from, to]
            .into_iter()
            .zip(files)
            .filter(|(start, file)| char::from(b'a' + start.file()) != *file);
        let steps = steps.map(|(start, file)| (kind, format!("{start}{file}{}", start.rank() + 1)));
        (is_castling && before.is_chess960() && from.rank() == to.rank()).then(|| steps.collect())
    };
    castling().unwrap_or_else(|| vec![(kind, uci.into())])
}

/// An arrow that names no squares is left out.
pub fn draw(board: &Board, moves: impl IntoIterator<Item = (Arrow, String)>) -> Html {
    let squares = || (0..64).filter_map(Square::new);
    let dark = squares().filter(|square| square.file() % 2 == square.rank() % 2).map(centre);
    let dark: String = dark.map(|(x, y)| format!("M{} {}h10v10h-10z", x - 5, y - 5)).collect();
    let edges = (0..8).map(|line| {
        html!(
            r#"<text class="edge" x="{}" y="83.4">{}</text><text class="edge" x="-2" y="{}">{}</text>"#,
            10 * line + 5,
            char::from(b'a' + line),
            76 - 10 * line,
            line + 1
        )
    });
    let pieces = squares().filter_map(|square| {
        let (piece, (x, y)) = (board.piece_at(square)?, centre(square));
        let color = if piece.color == Color::White { "white" } else { "black" };
        let glyph = ['♟', '♞', '♝', '♜', '♛', '♚'][piece.kind.index()];
        // The selector keeps phones from drawing the pawn as an emoji.
        Some(html!(r#"<text class="{}" x="{}" y="{}">{}&#xfe0e;</text>"#, color, x, y + 3, glyph))
    });
    let arrows = moves.into_iter().filter_map(|(kind, uci)| arrow(kind, &uci));
    html!(
        r#"<svg class="board" viewBox="-4 0 84 84" role="img" aria-label="{}"><rect width="80" height="80"/><path class="dark" d="{}"/>{}{}{}</svg>{}"#,
        board,
        dark,
        join(edges),
        join(pieces),
        join(arrows),
        when(board.is_chess960(), || remark("Chess960"))
    )
}

fn arrow(kind: Arrow, uci: &str) -> Option<Html> {
    let end = |range| {
        let (x, y) = centre(uci.get(range).and_then(|name: &str| name.parse().ok())?);
        Some((f64::from(x), f64::from(y)))
    };
    let ((x, y), (to_x, to_y)) = (end(0..2)?, end(2..4)?);
    let (length, angle) = ((to_x - x).hypot(to_y - y), (to_y - y).atan2(to_x - x).to_degrees());
    let class = match kind {
        Arrow::Played => "played",
        Arrow::Missing => "missing",
        Arrow::Invented => "invented",
    };
    Some(html!(
        r#"<g class="arrow {0}" transform="{1}"><title>{0} {2}</title><line x1="2" x2="{3}"/><path d="M{3} -2.2l3.6 2.2l-3.6 2.2z"/></g>"#,
        class,
        format!("translate({x} {y}) rotate({angle:.1})"),
        uci,
        format!("{:.1}", length - 5.5)
    ))
}
