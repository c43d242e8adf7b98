#!/bin/sh
# A stand-in for your engine: plyfleet's own player, with one feature switched off.
quiescence=false

play() {
  { echo "setoption name Quiescence value $quiescence"; cat; } | plyfleet uci
}

if [ "$1" = bench ]; then
  echo "go depth 9" | play | sed -n 's/^info depth 9 .* nodes \([0-9]*\) nps \([0-9]*\) .*/\1 nodes \2 nps/p' | tail -n 1
else
  play
fi
