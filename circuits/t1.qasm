OPENQASM 3.0;
include "stdgates.inc";
bit[1] c;
qubit[1] q;
x q[0];
barrier q[0];
delay[25000dt] q[0];
barrier q[0];
c[0] = measure q[0];
