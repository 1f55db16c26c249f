//! Contract nets and alternating offers.
