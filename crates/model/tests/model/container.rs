use gumption_model::file::{seal, unseal};

#[test]
fn every_flipped_bit_and_every_cut_is_refused() {
    let value = vec!["a model".to_owned(); 5];
    let bytes = seal(&value);
    assert_eq!(unseal::<Vec<String>>(&bytes).unwrap(), value);
    for at in 0..bytes.len() {
        assert!(unseal::<Vec<String>>(&bytes[..at]).is_err());
        for bit in 0..8 {
            let mut damaged = bytes.clone();
            damaged[at] ^= 1 << bit;
            assert!(unseal::<Vec<String>>(&damaged).is_err(), "byte {at}, bit {bit}");
        }
    }
}

#[test]
fn a_later_format_is_named() {
    let mut bytes = seal(&1);
    bytes[8] = 9;
    assert!(unseal::<u8>(&bytes).unwrap_err().to_string().contains("format version 9"));
}
