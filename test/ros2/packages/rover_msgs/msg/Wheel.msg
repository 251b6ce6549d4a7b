uint8 OK=0
string<=16 name
int64 ticks
float32 amps 1.5
