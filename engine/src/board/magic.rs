//! The layout of the sliders' attack table. The build script includes this file to fill the table,
//! so it uses nothing else of the crate.

/// A step as (files, ranks).
pub(crate) type Step = (i8, i8);

pub(crate) const ROOK_STEPS: [Step; 4] = [(1, 0), (-1, 0), (0, 1), (0, -1)];
pub(crate) const BISHOP_STEPS: [Step; 4] = [(1, 1), (-1, 1), (1, -1), (-1, -1)];

/// How many attack sets the table holds.
pub(crate) const TABLE_LEN: usize = 107_648;

/// A perfect hash from the blockers of one slider on one square to a place in the table.
#[derive(Clone, Copy)]
pub(crate) struct Magic {
    pub(crate) mask: u64,
    factor: u64,
    shift: u32,
    offset: u32,
}

impl Magic {
    #[inline(always)]
    pub(crate) const fn index(&self, occupied: u64) -> usize {
        self.offset as usize
            + ((occupied & self.mask).wrapping_mul(self.factor) >> self.shift) as usize
    }
}

pub(crate) static ROOK_MAGICS: [Magic; 64] = lay_out(&ROOK_STEPS, &ROOK_FACTORS, 0);
pub(crate) static BISHOP_MAGICS: [Magic; 64] = lay_out(&BISHOP_STEPS, &BISHOP_FACTORS, 102_400);

/// The squares reached by repeating `step` from `square`, up to and including the first blocker.
pub(crate) const fn ray(square: usize, step: Step, blockers: u64) -> u64 {
    let (mut file, mut rank) = (square as i8 % 8 + step.0, square as i8 / 8 + step.1);
    let mut reached = 0;
    while file >= 0 && file < 8 && rank >= 0 && rank < 8 && reached & blockers == 0 {
        reached |= 1 << (rank * 8 + file);
        file += step.0;
        rank += step.1;
    }
    reached
}

const fn lay_out(steps: &[Step; 4], factors: &[u64; 64], mut offset: u32) -> [Magic; 64] {
    let mut magics = [Magic { mask: 0, factor: 0, shift: 0, offset: 0 }; 64];
    let mut square = 0;
    while square < 64 {
        let mut mask = 0;
        let mut i = 0;
        while i < 4 {
            // A piece on a ray's last square blocks nothing.
            let last_file =
                [0x0101_0101_0101_0101, 0, 0x8080_8080_8080_8080][(steps[i].0 + 1) as usize];
            let last_rank = [0xff, 0, 0xff << 56][(steps[i].1 + 1) as usize];
            mask |= ray(square, steps[i], 0) & !(last_file | last_rank);
            i += 1;
        }
        magics[square] = Magic { mask, factor: factors[square], shift: mask.count_zeros(), offset };
        offset += 1 << mask.count_ones();
        square += 1;
    }
    magics
}

// Found by trying sparse random numbers. The build script fails if one of them is not a perfect hash.
#[rustfmt::skip]
const ROOK_FACTORS: [u64; 64] = [
    0x0a80001420804002, 0x8040100040002001, 0x0280100020018108, 0x0180100080180124,
    0x4100021004880100, 0x0100080204000100, 0x0200010088020004, 0x0a00002049140082,
    0x1000800040008020, 0x0401804000200080, 0x00c2004412008020, 0x1020800800801000,
    0x0842001200040820, 0xa00a000200108804, 0x002a000802000481, 0x0411800280004100,
    0x0120208000400080, 0x2402020024448102, 0x642082801002a000, 0x5010210009001001,
    0x0044808004000800, 0x8002010100040008, 0x3080040050022108, 0x00221e000900428c,
    0x0080084440002000, 0x0500400040201004, 0x1120004040100804, 0x0810008080100800,
    0x0010110100040800, 0x0001004900020400, 0x0000300400210208, 0x40000b0200108244,
    0x0000400221800081, 0x046100400b002081, 0x0000200105001640, 0x8002022012000840,
    0x0004008044804800, 0xa084004100400200, 0xa042100224002801, 0x0060802040800100,
    0x0000800040018020, 0x00100042e0044002, 0x01d0120080420020, 0x2402000822420010,
    0x4000040008008080, 0x000c000201004040, 0x1010b08148140002, 0x04010c0070860003,
    0x11230a0145802a00, 0x0400200040008080, 0x0011004020021100, 0x0400100080480180,
    0x0202012004100a00, 0x0000800200040080, 0x0800300108224400, 0x8280285081040200,
    0x1001005120800841, 0xc8024001008a1021, 0x1042200091008cc1, 0x2022b40900a01001,
    0x1402011008208402, 0x2012001008040102, 0x08022114880a5004, 0x0580040100402082,
];

#[rustfmt::skip]
const BISHOP_FACTORS: [u64; 64] = [
    0x0020824408002040, 0x0020280080808151, 0x4084041082010e88, 0x20420a1202420092,
    0x0001104042010000, 0x040a013008020100, 0x0004010402228044, 0x0000405400884000,
    0x0428121001080088, 0x0081040820890a02, 0x2030a21800408001, 0x0000a440408022d0,
    0x80c2811040000500, 0x2004009010087000, 0x0101010148024041, 0x8900208401011000,
    0x0040042008414120, 0x0020421002008100, 0x0008080408002008, 0x0144020824005060,
    0x0054018880a00028, 0x01028021004d4000, 0x0008680a08040400, 0x000080282c044202,
    0x4220208408082100, 0x022420c18212042c, 0x0204410588020400, 0x0004040040401080,
    0x0041004114004040, 0x6228060400208400, 0x0824008008421000, 0x4404410100808820,
    0x0004146004404248, 0x0008182a12080e01, 0x8084020200010400, 0x00084009a0020200,
    0x8024040411440100, 0x0002004100820080, 0x0808161064008808, 0x6008108420190122,
    0x20030c12422020a8, 0x8060821010140310, 0x2018802808004904, 0x0000044012001040,
    0x0121100210100200, 0x8001100202000491, 0x23041408c2080408, 0x0044080383080022,
    0x006082100220d000, 0x0803040104421800, 0x000a404208040000, 0x0040020042020042,
    0x010004403a920040, 0x0820c00881010008, 0x2010108108208000, 0x0013280624024000,
    0x0002010048420810, 0x0000008080901000, 0x0080220100880400, 0x044008c825421204,
    0x0000012412020210, 0x008074c830f04082, 0x0002414202820200, 0x1188108080910200,
];
