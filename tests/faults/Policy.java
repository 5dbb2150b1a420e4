import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses each config that stands in the topic's name, as in "no-segment.ms-.posts". */
public class Policy implements CreateTopicPolicy {
    public void validate(RequestMetadata request) {
        for (String name : request.configs().keySet()) {
            if (request.topic().contains("no-" + name + "-")) {
                throw new PolicyViolationException("not on this plan");
            }
        }
    }

    public void configure(Map<String, ?> configs) {}

    public void close() {}
}
