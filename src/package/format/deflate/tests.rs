use std::io::{BufReader, Read, Write};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::{DeflateEncoder, GzEncoder};
use proptest::prelude::*;

use super::{Deflater, Framing, Splicer};
use crate::package::format::recoder::Recoder;

/// Runs of noise, of zeros, and of repeats that reach back as far as deflate can.
fn sample(mut seed: u64, len: usize) -> Vec<u8> {
    let mut next = move || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize
    };
    let mut bytes = vec![1];
    while bytes.len() < len {
        let run = next() % 300;
        match next() % 4 {
            0 => bytes.resize(bytes.len() + run, 0),
            1 => bytes.extend((0..run).map(|_| next() as u8)),
            _ => {
                let start = bytes.len().saturating_sub(next() % 32_000 + 1);
                bytes.extend_from_within(start..bytes.len().min(start + run));
            }
        }
    }
    bytes
}

fn inflate(compressed: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    DeflateDecoder::new(compressed)
        .read_to_end(&mut plain)
        .unwrap();
    plain
}

#[test]
fn what_did_not_change_keeps_its_compressed_bytes() {
    // Stored blocks stay as large as they are, where compressing would shrink them to a third.
    let old = sample(1, 3 << 20);
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(&old).unwrap();
    let stored = encoder.finish().unwrap();
    let mut new = old.clone();
    new[1 << 20] ^= 1;

    let mut out = Vec::new();
    let mut deflater = Deflater::new(&mut out);
    let mut splicer = Splicer::new(&stored[..], Framing::Bare, &mut deflater);
    splicer.replace(u64::MAX, &mut &new[..]).unwrap();
    deflater.finish().unwrap();
    assert!(inflate(&out) == new);
    assert!((stored.len() * 9 / 10..stored.len()).contains(&out.len()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_splice_inflates_to_the_new_bytes(
        seed: u64,
        level in 0..10u32,
        flushed_every in 5_000..200_000usize,
        read_at_once in prop_oneof![Just(7usize), 1..100_000usize],
        second_stream in 0..600_000usize,
        (start, removed, added) in (0..400_000usize, 0..200_000usize, 0..200_000usize),
    ) {
        let old = sample(seed, 600_000);
        let mut packed = Vec::new();
        for part in [&old[..second_stream], &old[second_stream..]] {
            let mut encoder = GzEncoder::new(&mut packed, Compression::new(level));
            for piece in part.chunks(flushed_every) {
                encoder.write_all(piece).unwrap();
                encoder.flush().unwrap();
            }
            encoder.finish().unwrap().extend([0; 3]);
        }
        // The old bytes again, longer or shorter, with one that differs.
        let mut content = old[start..start + added].to_vec();
        if let Some(byte) = content.get_mut(seed as usize % 200_000) {
            *byte ^= 1;
        }

        let mut out = Vec::new();
        let mut deflater = Deflater::new(&mut out);
        let source = BufReader::with_capacity(read_at_once, &packed[..]);
        let mut splicer = Splicer::new(source, Framing::Gzip, &mut deflater);
        assert_eq!(splicer.copy(start as u64).unwrap(), start as u64);
        splicer.replace(removed as u64, &mut &content[..]).unwrap();
        splicer.copy(u64::MAX).unwrap();
        let totals = deflater.finish().unwrap();

        let new = [&old[..start], &content, &old[start + removed..]].concat();
        assert!(inflate(&out) == new);
        assert_eq!((totals.crc32, totals.compressed), (crc32fast::hash(&new), out.len() as u64));
    }
}
