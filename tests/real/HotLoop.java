// Hot enough for both of the virtual machine's compilers. The second half breaks what they assumed:
// a second class appears, and a null check that never failed does.
import java.util.ArrayList;
import java.util.function.DoubleUnaryOperator;

public class HotLoop {
  static double sum(DoubleUnaryOperator term, double[] values) {
    double sum = 0;
    for (double value : values) sum += term.applyAsDouble(value);
    return sum;
  }

  public static void main(String[] arguments) {
    double[] values = new double[10_000];
    for (int i = 0; i < values.length; i++) values[i] = i;
    ArrayList<double[]> garbage = new ArrayList<>();
    double total = 0;
    int caught = 0;
    for (int round = 0; round < 20_000; round++) {
      DoubleUnaryOperator term = round < 10_000 ? x -> x * 0.5 : Math::sqrt;
      try {
        total += sum(term, round > 10_000 && round % 1000 == 0 ? null : values);
      } catch (NullPointerException expected) {
        caught++;
      }
      garbage.add(values.clone());
      if (garbage.size() > 100) garbage.clear();
    }
    System.out.println(total + " " + caught);
  }
}
