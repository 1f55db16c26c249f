//! Small blocks from mimalloc, and large ones from the system.
//!
//! Mimalloc takes huge pages, and touching small ones is much of the time that one answer takes.
//! The system grows a large block in place and gives it back at once, which lowers a large table's peak.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

const LARGE_BYTES: usize = 4 << 20;

pub struct BySize;

fn owner(bytes: usize) -> &'static dyn GlobalAlloc {
    if bytes < LARGE_BYTES { &MiMalloc } else { &System }
}

// SAFETY: a caller passes each block's own layout, so every block goes back to the allocator that made it.
unsafe impl GlobalAlloc for BySize {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { owner(layout.size()).alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { owner(layout.size()).alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { owner(layout.size()).dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller promises that the new size suits the alignment, and both blocks hold what is copied.
        unsafe {
            if (layout.size() < LARGE_BYTES) == (bytes < LARGE_BYTES) {
                return owner(bytes).realloc(block, layout, bytes);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(bytes, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, bytes.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[test]
fn a_vector_keeps_its_cells_as_it_crosses_the_line_both_ways() {
    let mut cells = Vec::new();
    (0..LARGE_BYTES).for_each(|cell| cells.push(cell));
    assert!(cells.iter().copied().eq(0..LARGE_BYTES));
    cells.truncate(1000);
    cells.shrink_to_fit();
    assert!(cells.into_iter().eq(0..1000));
}
