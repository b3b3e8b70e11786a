"""Views as pixels: an `Art` holds sprites, a `Tileset` the tiles that they make, and a `Camera` looks those up."""
