std_msgs/Header header
Wheel[] wheels  # of this package
float64[3] covariance
uint8[] blob
