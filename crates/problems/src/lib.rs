//! Job shops, project plans and graph colouring.
