//! Matrix products on the calling thread, over the `gemm` crate.

/// The numbers that can be multiplied: `f32` and `f64`.
pub trait Real: sealed::Sealed + Copy + From<f32> + 'static {}
impl Real for f32 {}
impl Real for f64 {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// A borrowed matrix.
#[derive(Debug, Clone, Copy)]
pub struct View<'a, T> {
    cells: &'a [T],
    shape: [usize; 2],
    strides: [usize; 2],
}

fn assert_fits(cells: usize, rows: usize, columns: usize, stride: usize) {
    let end = rows.saturating_sub(1).saturating_mul(stride).saturating_add(columns);
    assert!(rows == 0 || columns == 0 || (columns <= stride && end <= cells), "too few cells");
}

impl<'a, T> View<'a, T> {
    /// Rows that follow one another.
    ///
    /// # Panics
    /// If there are too few cells.
    pub fn new(cells: &'a [T], rows: usize, columns: usize) -> Self {
        Self::strided(cells, rows, columns, columns)
    }

    /// Rows that start `stride` cells apart.
    ///
    /// # Panics
    /// If there are too few cells, or the rows overlap.
    pub fn strided(cells: &'a [T], rows: usize, columns: usize, stride: usize) -> Self {
        assert_fits(cells.len(), rows, columns, stride);
        Self { cells, shape: [rows, columns], strides: [stride, 1] }
    }

    /// The same cells with rows and columns exchanged.
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }
}

/// Adds `factor · left · right` to `out`, whose rows start `stride` cells apart.
///
/// # Panics
/// If the shapes do not agree.
#[allow(unsafe_code)]
pub fn add_product<T: Real>(
    out: &mut [T],
    stride: usize,
    factor: T,
    left: View<T>,
    right: View<T>,
) {
    let ([rows, depth], [right_depth, columns]) = (left.shape, right.shape);
    assert_eq!(depth, right_depth, "the shapes do not agree");
    assert_fits(out.len(), rows, columns, stride);
    if rows == 0 || columns == 0 || depth == 0 {
        return;
    }
    // SAFETY: every cell of all three matrices lies within its slice, as checked here and when the
    // views were made; the rows of `out` are distinct and it is borrowed exclusively; `T` is one of
    // the types that `gemm` supports.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            depth,
            out.as_mut_ptr(),
            1,
            stride as isize,
            true,
            left.cells.as_ptr(),
            left.strides[1] as isize,
            left.strides[0] as isize,
            right.cells.as_ptr(),
            right.strides[1] as isize,
            right.strides[0] as isize,
            T::from(1.0),
            factor,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
