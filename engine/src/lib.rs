//! Chess and Chess960: legal moves, notation, vectorised perft and search.
