public class Kernel {
  static double axpySum(double a, double[] x, double[] y) {
    double s = 0;
    for (int i = 0; i < x.length; i++) {
      y[i] = a * x[i] + y[i];
      s += y[i];
    }
    return s;
  }

  static double last;

  public static void main(String[] arguments) {
    double[] x = new double[1000];
    double[] y = new double[1000];
    long start = System.nanoTime();
    for (int r = Integer.parseInt(arguments[0]); r > 0; r--) last = axpySum(0.5, x, y);
    System.out.println("clock Kernel.axpySum " + (System.nanoTime() - start) / 1e9);
  }
}
