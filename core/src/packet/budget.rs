//! Sharing bytes fairly.

/// What one part of a packet wants.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    /// With less than this it is not worth showing.
    pub least: usize,
    pub most: usize,
}

impl Claim {
    pub const NOTHING: Claim = Claim { least: 0, most: 0 };

    pub fn new(least: usize, most: usize) -> Claim {
        Claim { least: least.min(most), most }
    }
}

pub(super) fn total(claims: &[Claim]) -> usize {
    claims.iter().map(|claim| claim.most).sum()
}

/// Each claim gets its least, in order, while that lasts; one that cannot gets nothing. What remains is shared
/// equally, and what a small claim does not need goes to the others.
pub(super) fn share(claims: &[Claim], mut bytes: usize) -> Vec<usize> {
    let mut shares = vec![0; claims.len()];
    let mut admitted = Vec::new();
    for (index, claim) in claims.iter().enumerate() {
        if let Some(rest) = bytes.checked_sub(claim.least) {
            bytes = rest;
            shares[index] = claim.least;
            admitted.push(index);
        }
    }
    admitted.sort_by_key(|&index| claims[index].most - claims[index].least);
    for (served, &index) in admitted.iter().enumerate() {
        let more = (claims[index].most - claims[index].least).min(bytes / (admitted.len() - served));
        bytes -= more;
        shares[index] += more;
    }
    shares
}

/// How much of `bytes` goes to a group that comes first: all that the others leave, and at least `sure`.
pub(super) fn first_call(wanted: usize, others_want: usize, sure: usize, bytes: usize) -> usize {
    wanted.min(sure.max(bytes.saturating_sub(others_want)))
}
