//! Removes boxes.
