# Compiles Verilator's library and all its models as one file, so that its headers are read once.
MODELS := $(patsubst %.o,%.cpp,$(filter %/cycle.o,$(BACKEND_OBJECTS)))
BACKEND_OBJECTS = models.o
models.o: $(MODELS)
	printf '#include "%s"\n' verilated.cpp verilated_threads.cpp $(MODELS) $(MODELS:cycle.cpp=start.cpp) >models.cpp
	$(COMPILE_SIMULATION) -Ifpga $(addprefix -I,$(dir $(MODELS))) -c models.cpp -o $@
