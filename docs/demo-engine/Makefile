# plyfleet, like OpenBench, runs `make EXE=NAME` and expects a program of that name.
EXE ?= engine

$(EXE): engine.sh
	cp engine.sh $(EXE)
	chmod +x $(EXE)
