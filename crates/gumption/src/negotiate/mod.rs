//! Share out tasks by bidding, or bargain over several issues.
